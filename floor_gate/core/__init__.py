"""What every other folder needs: errors, limits, files, text, and the Split."""
