"""`shellguard wrap`: a front process on the person's terminal, and a supervisor that is the agent's parent."""
