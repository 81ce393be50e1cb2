"""scikit-learn's estimators and scorers as components."""
