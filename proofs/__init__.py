"""Machine-checked theorems about `plsr_ref.core`. Start with README.md."""
