title: Spurious Correlations
author: The Spurious Correlations book contributors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [.venv, .github, .mypy_cache, .pytest_cache, .ruff_cache, _build, "**.ipynb_checkpoints"]
bibtex_bibfiles: [book/references.bib]

execute:
  timeout: 300
  stderr_output: error

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

launch_buttons:
  colab_url: ""
  binderhub_url: ""

html:
  home_page_in_navbar: true

sphinx:
  recursive_update: true
  extra_extensions: [sphinx.ext.autodoc]
  local_extensions:
    offline: book/_ext
    fresh: book/_ext
  config:
    # A page's cells run as it is read, so that the prose can quote their results.
    nb_execution_mode: inline
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    nb_eval_name_regex: ".+"
    nb_ipywidgets_js: {}
    nb_code_prompt_show: "Show the code"
    nb_code_prompt_hide: "Hide the code"
    myst_heading_anchors: 3
    autodoc_typehints: none
    autodoc_member_order: bysource
    autodoc_inherit_docstrings: false
    autodoc_preserve_defaults: true
    autodoc_default_options: {no-value: true, exclude-members: "model_config, model_copy"}
    add_module_names: false
    toc_object_entries: false
    bibtex_reference_style: author_year
    mathjax_path: mathjax/tex-chtml-full.js
    html_static_path: [book/_static]
    html_context: {default_mode: auto}
    html_theme_options:
      navbar_persistent: []  # without this the menu button is dead on phones
      use_fullscreen_button: false
