"""Tables in, figures out. A figure is a module with `pages(tables)`, and computes no estimates."""

# The figures besides each scaling's own, with the tables that they read.
STUDY_FIGURES = {
    "scalings": ["population"],
    "losses": ["population", "optima"],
    "collapse": ["collapse"],
    "error": ["performance", "population"],
    "coverage": ["performance"],
    "statuses": ["performance"],
    "rescaling": ["population", "se_map"],
    "convexity": ["loss_curves", "loss_surfaces"],
}
