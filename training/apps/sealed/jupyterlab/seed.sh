# Invented files for the file browser, with fixed dates.
mkdir -p home/data home/figures state/config/lab/user-settings/@jupyterlab/apputils-extension
echo '{"fetchNews": "false"}' > state/config/lab/user-settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings
cp rainfall.ipynb home/
cp rainfall.ipynb home/rainfall-2024.ipynb
for name in README.md clean.py stations.csv settings.yaml; do echo > "home/$name"; done
touch -d 2026-03-02T10:00:00Z home/*
cp jupyter_server_config.py state/config/
