"""A few finished studies for the dashboard to list."""

import optuna

STUDIES = {
    "churn-forest": "maximize",
    "price-forecast": "minimize",
    "ad-ranker": "maximize",
    "speech-denoiser": "minimize",
    "fraud-boost": "maximize",
    "fraud-boost-v2": "maximize",
    "route-planner": "minimize",
}


def objective(trial):
    depth = trial.suggest_int("depth", 2, 12)
    trees = trial.suggest_int("trees", 50, 500, step=50)
    trial.suggest_categorical("criterion", ["gini", "entropy"])
    if trial.number in (2, 5):
        raise optuna.TrialPruned
    return round(0.6 + depth / 70 + trees / 4000, 3)


optuna.logging.set_verbosity(optuna.logging.ERROR)
for name, direction in STUDIES.items():
    optuna.create_study(
        storage="sqlite:///studies.db",
        study_name=name,
        direction=direction,
        sampler=optuna.samplers.RandomSampler(seed=3),
    ).optimize(objective, n_trials=8)
