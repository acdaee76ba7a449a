"""What a network is: couplings, neurons, gain schedules and energy."""
