@echo off
rem Runs Samovar with the flags and exit codes of Kettle's Pan.
"%~dp0samovar.exe" pan %*
exit /b %ERRORLEVEL%
