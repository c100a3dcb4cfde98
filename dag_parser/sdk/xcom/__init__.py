"""Values that pass between tasks. Start with `xcom_arg`; `serialization` is their stored form."""
