project:
  type: website
  output-dir: _docs

# The default theme and MathML need nothing from the internet.
format:
  html:
    theme: default
    css: styles.css
    html-math-method: mathml
    toc: true
    grid:
      sidebar-width: 250px
      body-width: 950px
      margin-width: 170px

website:
  title: mlm_mtr
  page-navigation: true
  bread-crumbs: false
  sidebar:
    style: floating
    search: true
    collapse-level: 1
    contents:
      - text: Home
        href: index.ipynb
      - section: Guide
        contents:
          - guide/01_tutorial.ipynb
          - guide/02_your_table.ipynb
          - guide/03_choosing.ipynb
          - guide/04_clusters.ipynb
          - guide/05_formats.ipynb
          - guide/06_api.ipynb
      - section: Results
        contents:
          - results/01_accuracy.ipynb
          - results/02_performance.ipynb
          - papers/10_hamalainen2020.ipynb
          - papers/11_dias2019.ipynb
      - section: 1. Distance regression
        contents:
          - core/01_distances.ipynb
          - core/02_system.ipynb
          - core/03_repeats.ipynb
          - core/04_holdout.ipynb
          - core/05_multilateration.ipynb
          - core/06_cubic.ipynb
          - core/07_rows.ipynb
          - core/08_outputs.ipynb
          - core/09_selection.ipynb
          - core/10_least_squares.ipynb
          - core/11_focuss.ipynb
          - core/12_fitting.ipynb
      - section: 2. The papers' models
        contents:
          - models/01_emlm.ipynb
          - models/02_mlm.ipynb
          - models/03_sparse.ipynb
      - section: 3. Errors and folds
        contents:
          - evaluation/01_metrics.ipynb
          - evaluation/02_dobscv.ipynb
      - section: 4. Several targets
        contents:
          - multitarget/01_single_target.ipynb
          - multitarget/02_stacking.ipynb
          - multitarget/03_chains.ipynb
      - section: 5. The adaptive model
        contents:
          - adaptive/00_model.ipynb
          - adaptive/01_columns.ipynb
          - adaptive/02_views.ipynb
          - adaptive/03_ridge.ipynb
          - adaptive/04_metric.ipynb
          - adaptive/05_validation.ipynb
          - adaptive/06_ensemble.ipynb
          - adaptive/07_members.ipynb
          - adaptive/08_intervals.ipynb
          - adaptive/09_training.ipynb
          - adaptive/10_importance.ipynb
          - adaptive/11_targets.ipynb
      - section: 6. Speed and scale
        contents:
          - core/20_machine.ipynb
          - core/21_tiles.ipynb
          - core/22_refinement.ipynb
          - core/23_single.ipynb
          - core/24_links.ipynb
          - core/25_cluster.ipynb
      - section: Estimator plumbing
        contents:
          - models/10_checks.ipynb
          - models/11_base.ipynb
          - models/12_learner.ipynb
          - multitarget/10_stages.ipynb
          - multitarget/11_clones.ipynb
          - multitarget/12_wrapper.ipynb
      - section: Files and commands
        contents:
          - io/01_datasets.ipynb
          - io/02_atomic.ipynb
          - io/03_cells.ipynb
          - io/04_reading.ipynb
          - io/05_writing.ipynb
          - io/06_model_state.ipynb
          - io/07_model_file.ipynb
          - cli/01_main.ipynb
          - cli/02_data.ipynb
          - cli/03_evaluate.ipynb
          - cli/04_report.ipynb
          - cli/05_predict.ipynb
          - cli/06_demo.ipynb
      - section: Experiments
        contents:
          - papers/01_runner.ipynb
          - papers/02_hamalainen_protocol.ipynb
          - papers/03_dias_protocol.ipynb
          - evaluation/03_plots.ipynb
          - evaluation/04_tables.ipynb
