site_name: PALACE
site_description: Classify point clouds and graphs by their topology, with certified predictions
strict: true
use_directory_urls: false
theme:
  name: readthedocs
exclude_docs: |
  *.py
  __pycache__/
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
markdown_extensions:
  - toc:
      permalink: true

nav:
  - index.md
  - Tutorials:
      - tutorial-clouds.md
      - tutorial-graphs.md
      - plugin-tutorial.md
  - Your data:
      - files.md
      - objects.md
      - datasets.md
      - scale.md
      - limits.md
  - The method:
      - method.md
      - default.md
      - cloud-filtrations.md
      - graph-filtrations.md
      - classifiers.md
      - guarantees.md
      - audit.md
      - report.md
  - Measurements:
      - results.md
      - benchmarks.md
      - reproduce.md
  - Reference:
      - command.md
      - python.md
      - hooks.md
      - model-format.md
      - architecture.md
