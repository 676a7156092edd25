"""HTTP and WebSocket: recognition as a service, and the pages that record."""
