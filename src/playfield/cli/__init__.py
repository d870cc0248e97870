"""The command line. Each command is a thin call of a public function, imported only when it runs."""
