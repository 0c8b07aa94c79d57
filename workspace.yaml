load_from:
  - python_module:
      module_name: atlas_assets.definitions
      location_name: atlas
