"""Every setting, with its default, meaning and range; `uav_core.config` puts them together."""
