"""Expected returns and covariances: their estimators, and views that adjust them."""
