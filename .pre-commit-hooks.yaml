- id: symbayes-check
  name: symbayes check
  description: Find wrong steps in the derivations of LaTeX, Markdown, Quarto and Jupyter documents.
  entry: symbayes check
  language: python
  files: (?i)\.(tex|md|qmd|rmd|ipynb)$
  require_serial: true # symbayes uses the cores itself
