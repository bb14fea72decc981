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
    code-summary: Code

website:
  title: mlm_mtr
  page-navigation: true
  sidebar:
    style: floating
    search: true
    collapse-level: 1
    contents:
      - text: Home
        href: index.ipynb
      - section: Guide
        contents: guide/0*
      - section: Results
        contents:
          - auto: results/0*
          - auto: papers/1*
      - section: 1. Distance regression
        contents:
          - auto: core/0*
          - auto: core/1*
      - section: 2. The papers' models
        contents: models/0*
      - section: 3. Errors and folds
        contents:
          - evaluation/01_metrics.ipynb
          - evaluation/02_dobscv.ipynb
      - section: 4. Several targets
        contents: multitarget/0*
      - section: 5. The adaptive model
        contents: adaptive/*
      - section: 6. Speed and scale
        contents: core/2*
      - section: Estimator plumbing
        contents:
          - auto: models/1*
          - auto: multitarget/1*
      - section: Files and commands
        contents:
          - auto: io/*
          - auto: cli/*
      - section: Running the experiments
        contents:
          - auto: papers/0*
          - evaluation/03_plots.ipynb
          - evaluation/04_tables.ipynb
