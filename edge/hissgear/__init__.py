"""Names insulation defects in gas-insulated switchgear from their sound."""
