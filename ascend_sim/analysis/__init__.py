"""What a run means: results, explanations, reports, plots and exports.

It reads a job's outcome, and may run the job again to record more. It changes no time or value.
"""
