"""What every part of the engine uses: arrays, problems, progress, limits, files and parallel work."""
