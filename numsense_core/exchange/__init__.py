"""Taking results away: charts, tables, reports and saved files."""
