"""How to compute it fast and stably. Nothing here knows of an estimator."""
