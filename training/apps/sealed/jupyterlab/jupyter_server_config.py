"""Report fixed creation times, which the file browser puts in its accessible names."""

from jupyter_server.services.contents.largefilemanager import AsyncLargeFileManager


class FixedDates(AsyncLargeFileManager):
    def _base_model(self, path):
        model = super()._base_model(path)
        return {**model, "created": model["last_modified"]}


get_config().ServerApp.contents_manager_class = FixedDates  # noqa: F821
