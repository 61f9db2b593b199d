@echo off
rem Runs Samovar with the flags and exit codes of Kettle's Kitchen.
"%~dp0samovar.exe" kitchen %*
exit /b %ERRORLEVEL%
