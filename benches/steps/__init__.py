"""Steps on settings that no headline row covers."""
