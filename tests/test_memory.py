"""What counts against a container's memory limit."""

import numpy as np
import pytest

from mlm_mtr.runtime.memory import container_room, own_memory


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/job",
            "sys/fs/cgroup/job/memory.max": "1000\n",
            "sys/fs/cgroup/job/memory.stat": "anon 200\nfile 800\nshmem 100\n",
        },
        {
            "proc/self/cgroup": "4:memory:/docker/outside\n3:cpu:/",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": "1000\n",
            "sys/fs/cgroup/memory/memory.stat": "total_cache 800\ntotal_rss 200\ntotal_shmem 100\n",
        },
    ],
    ids=["version 2", "version 1"],
)
def test_the_pages_of_files_do_not_count(files, tmp_path):
    assert container_room(write(tmp_path, files)) == 700


def test_no_limit(tmp_path):
    assert container_room(tmp_path) == np.inf


def test_a_mapped_table_takes_no_room_where_the_group_has_no_statistics(tmp_path):
    limit = own_memory() + 10**9
    root = write(tmp_path, {"sys/fs/cgroup/memory.max": str(limit)})
    np.save(tmp_path / "X.npy", np.ones(10_000_000))
    before = container_room(root)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert mapped.sum() == len(mapped)
    assert 0.9e9 < before < 1.1e9
    assert before - container_room(root) < mapped.nbytes / 4
