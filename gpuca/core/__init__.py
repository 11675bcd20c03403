"""What every other part uses. Nothing here knows of devices or of any system."""
