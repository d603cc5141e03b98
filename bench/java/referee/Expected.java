/** What the output topic must hold, beside what has been read from it so far. */
interface Expected {
  void saw(String key, String value, long timestamp);

  /** How many of the records seen have made a difference to the result. */
  long changes();

  /** Null once what was seen is exactly what is expected. */
  String difference();
}
