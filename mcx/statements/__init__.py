"""Split each text into its points, and judge each as a complaint, a request, praise or other."""
