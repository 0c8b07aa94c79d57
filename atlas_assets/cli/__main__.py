"""`python -m atlas_assets.cli`."""

from atlas_assets.cli import main

if __name__ == "__main__":
    main()
