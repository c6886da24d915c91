"""The landmark embedding: the metric on bars, configurations, and their audit."""
