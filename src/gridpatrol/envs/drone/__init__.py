"""What every drone task shares: an outdoor site, the flight, the gimbal cameras and clearance."""
