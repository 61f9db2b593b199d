package samovar.script;

import samovar.sidecar.Decoder;

/** The mapping of a step's input columns to variables, and the variables that become fields. */
final class RowLayout {
    final boolean isCompatible;
    final boolean usesRow;
    final boolean continuesAfterError;
    final int[] variableColumns;
    final String[] variableNames;
    final String[] resultNames;
    final boolean[] isTextResult;
    private final int columnCount;
    private final int[] sentColumns;

    RowLayout(Decoder request) {
        isCompatible = request.readBoolean();
        usesRow = request.readBoolean();
        continuesAfterError = request.readBoolean();
        columnCount = request.readInt();
        sentColumns = new int[request.readInt()];
        for (int index = 0; index < sentColumns.length; index++) sentColumns[index] = request.readInt();
        variableColumns = new int[request.readInt()];
        variableNames = new String[variableColumns.length];
        for (int index = 0; index < variableNames.length; index++) {
            variableColumns[index] = request.readInt();
            variableNames[index] = request.readString();
        }
        resultNames = new String[request.readInt()];
        isTextResult = new boolean[resultNames.length];
        for (int index = 0; index < resultNames.length; index++) {
            resultNames[index] = request.readString();
            isTextResult[index] = request.readBoolean();
        }
    }

    /** The columns that no script reads are null. */
    Object[] readRow(Decoder request) {
        Object[] row = new Object[columnCount];
        for (int column : sentColumns) row[column] = request.readValue();
        return row;
    }
}
