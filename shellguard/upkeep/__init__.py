"""The life of an installation: backup, update, uninstall and reports."""
