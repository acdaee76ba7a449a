"""The thesis's tables and simulated figures, computed through the public interface. One module holds each chapter."""
