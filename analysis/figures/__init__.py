"""The report's figures. Each condition has one colour and one marker throughout."""
