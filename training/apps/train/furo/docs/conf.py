project = "Tidepool"
release = "2.4"
copyright = "2026, Tidepool contributors"
extensions = ["sphinx_copybutton"]
html_theme = "furo"
html_theme_options = {"source_edit_link": "https://code.example/tidepool/{filename}"}
