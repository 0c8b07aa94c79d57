"""The portal: pages in Portuguese, rendered on the server, that work without scripts."""
