"""Map and reduce tasks: functions of plain data, which an engine runs wherever it likes."""
