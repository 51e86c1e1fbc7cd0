"""Software configs, and their deployment to servers."""

from resources.heat.software.polling import config_view, deployments_for
from resources.heat.software.signature import checked_io

__all__ = ["checked_io", "config_view", "deployments_for"]
