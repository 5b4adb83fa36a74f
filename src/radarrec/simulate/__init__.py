"""Radar echoes from point scatterers. Each kind of target is a function from phase to rods."""
