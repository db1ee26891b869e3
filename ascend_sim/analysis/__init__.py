"""What a run means: results, explanations, reports, plots and exports."""
