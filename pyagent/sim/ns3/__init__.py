"""ns-3: find it, build for it, launch it and talk to it."""
