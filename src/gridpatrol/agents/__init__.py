"""Controllers. They see observations and a briefing, never the simulator."""
