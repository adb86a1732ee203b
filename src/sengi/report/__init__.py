"""The job report: one HTML page. This package is imported only when `sengi.report` names a file."""
