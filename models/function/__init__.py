"""DeepGO-SE: from a feature vector to GO classes."""
