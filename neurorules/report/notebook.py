from neurorules.report.rendering import notebook_html

program_html = graph_html = notebook_html
