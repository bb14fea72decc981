"""A file as people save it gives the clean file's table, or a message that names the cause."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlm_mtr.io.samples import Roles, read_samples

CLEAN = "day,größe,soil,wet,y\n2024-01-05,1200.5,clay,true,1\n2024-02-25,,sand,false,2\n2024-03-01,0.25,clay,true,3\n"
EXPECTED = pd.DataFrame(
    {
        "day": pd.to_datetime(["2024-01-05", "2024-02-25", "2024-03-01"]).as_unit("us"),
        "größe": [1200.5, np.nan, 0.25],
        "soil": pd.Series(["clay", "sand", "clay"], dtype=object),
        "wet": [1.0, 0.0, 1.0],
        "y": [1.0, 2.0, 3.0],
    }
)


def read(path, **options):
    data = read_samples(Source(path, **options), ["y"], [], None, None)
    return data.X.join(data.Y).reset_index(drop=True)


def with_dates(*days):
    return CLEAN.replace("2024-01-05", days[0]).replace("2024-02-25", days[1]).replace("2024-03-01", days[2])


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CLEAN, {}),
        ("\ufeff" + CLEAN.replace("\n", "\r\n", 2), {}),
        (CLEAN.replace(",", ";"), {}),
        (CLEAN.replace(",", "\t"), {}),
        (CLEAN.replace(",", ", "), {}),
        (CLEAN.replace("\n", "\n\n,,,,\n"), {}),
        (CLEAN.replace("\n", ",,\n"), {}),
        ("Soil survey\n\n" + CLEAN, {}),
        ("Soil survey,,,,\nMade,2024,,,\n,,,,\n" + CLEAN, {}),
        (CLEAN.replace(",,", ",n/a,").replace("true", "Yes").replace("false", "NO"), {}),
        (CLEAN.replace(",", ";").replace("1200.5", "1.200,5").replace("0.25", "0,25"), {"decimal": ","}),
        (CLEAN.replace("1200.5", '"1,200.5"'), {"decimal": "."}),
        (CLEAN.replace("1200.5", "1 200.5"), {}),
        (CLEAN, {"encoding": "cp1252"}),
        (CLEAN, {"encoding": "utf-16"}),
        (with_dates("05/01/2024", "25/02/2024", "01/03/2024"), {}),
        (with_dates("1/5/24", "2/25/24", "3/1/24"), {}),
        (with_dates("05.01.2024", "2024/02/25", "01.03.2024"), {"dates": "dmy"}),
        (with_dates("5 Jan 2024", '"February 25, 2024"', "01-Mar-24"), {}),
    ],
)
def test_the_same_table(text, options, tmp_path):
    (path := tmp_path / "it's [a] *.csv").write_bytes(text.encode(options.get("encoding", "utf-8")))
    pd.testing.assert_frame_equal(read(path, **options), EXPECTED)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("0.25", "<0.5"), r"'größe' has '<0.5' in data row 3.*--drop"),
        (CLEAN.replace(",,", ",lost,"), r"'größe' has 'lost' in data row 2"),
        (CLEAN.replace("1200.5", '"1,200"'), r"'größe' has '1,200'.*--decimal"),
        (CLEAN.replace(",", ";").replace(".", ","), r"'größe' has '1200,5'.*--decimal"),
        (CLEAN.replace("1200.5", "12%").replace("0.25", "5%"), "'12%'"),
        (CLEAN.replace("0.25", "inf").replace(",,", ",1,"), "infinite"),
        (CLEAN.replace("0.25", "0,25"), "row 3 has more cells"),
        (with_dates("05/01/2024", "02/02/2024", "01/03/2024"), r"'day' has '05/01/2024'.*--dates dmy"),
        (with_dates("25/01/2024", "02/25/2024", "01/03/2024"), r"'02/25/2024'.*as a date"),
        (CLEAN.encode("cp1252"), "not UTF-8.*--encoding"),
        (CLEAN.replace("soil", "wet"), "several columns named 'wet'"),
        (CLEAN.replace(",y", ",Y"), "Did you mean 'Y'"),
        ("1,2\n3,4\n", "row of column names"),
        ("a,y\n", "no data"),
        ("", "no data"),
        (",".join(f"c{j}" for j in range(10_001)) + "\n1", "limit is 10,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_message_that_names_the_cause(content, message, tmp_path):
    (path := tmp_path / "table.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(ValueError, match=message):
        read(path)


def test_workbooks_and_parquet(tmp_path):
    typed = EXPECTED.astype({"wet": bool, "y": int})
    duckdb.from_df(typed).write_parquet(str(tmp_path / "t.parquet"))
    pd.testing.assert_frame_equal(read(tmp_path / "t.parquet"), EXPECTED)
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame(["Read me"]).to_excel(book, sheet_name="Notes")
        typed.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
        book.sheets["Data"]["A1"] = "Soil survey"
    pd.testing.assert_frame_equal(read(tmp_path / "t.xlsx", sheet="Data", decimal=","), EXPECTED)
    with pytest.raises(ValueError, match=r"--sheet.*'Notes', 'Data'"):
        read(tmp_path / "t.xlsx")


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "arff"])
def test_a_file_that_is_not_what_its_ending_says(ending, tmp_path):
    (path := tmp_path / f"t.{ending}").write_text(CLEAN)
    with pytest.raises(ValueError, match="damaged, or not what its ending says"):
        read(path)


def test_arff(tmp_path):
    head = "% a comment\n@relation r\n@attribute 'two words' numeric\n@attribute y real\n@attribute kind {1,2}\n@data\n"
    (path := tmp_path / "t.arff").write_text(head + "{1 2.5}\n{}\n% another\n  ?, 4, 2\n")
    assert read(path).fillna(-1).to_dict("list") == {"two words": [0, 0, -1], "kind": ["1", "1", "2"], "y": [2.5, 0, 4]}


def test_later_blocks_keep_the_order_of_day_and_month():
    reading = Reading()
    reading(pd.DataFrame({"day": ["25/02/2024"]}))
    assert reading(pd.DataFrame({"day": ["01/02/2024"]})).day[0] == pd.Timestamp("2024-02-01")


@given(st.floats(-1e12, 1e12), st.sampled_from([".", ","]))
def test_any_grouped_number_is_read(value, decimal):
    text = f"{value:,.3f}" if decimal == "." else f"{value:,.3f}".translate(str.maketrans(",.", ".,"))
    assert as_numbers(pd.Series([text]), decimal)[0] == float(f"{value:.3f}")


@pytest.mark.parametrize(("names", "kept"), [("a b c Total", 3), ("a b Sum: mean", 2), ("Total b c Total", 4)])
def test_closing_totals_are_not_samples(names, kept, tmp_path, recwarn):
    (path := tmp_path / "t.csv").write_text("id,x,y\n" + "".join(f"{name},1,2\n" for name in names.split()))
    assert len(read_samples(Source(path), ["y"], ["id"], None, None).X) == kept
    assert any("totals" in str(warning.message) for warning in recwarn) == (kept < 4)
