package samovar.expression;

import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.List;
import org.codehaus.commons.compiler.CompileException;
import org.codehaus.janino.ExpressionEvaluator;
import samovar.sidecar.Channel;
import samovar.sidecar.Decoder;
import samovar.sidecar.Encoder;
import samovar.sidecar.Service;
import samovar.sidecar.ValueType;

/** Evaluates a step's Java expressions with Janino. The first request compiles them, and each later one is a batch. */
public final class ExpressionService implements Service {
    private final Channel channel;
    private final List<Expression> expressions = new ArrayList<>();
    /** The values of the current row, by output column. Null until the expressions are compiled. */
    private Object[] row;
    private int[] inputColumns;

    public ExpressionService(Channel channel) {
        this.channel = channel;
    }

    @Override
    public void handle(Decoder request, Encoder response) {
        if (row == null) {
            compileExpressions(request, response);
            return;
        }
        Encoder results = new Encoder();
        for (int count = request.readInt(); count > 0; count--) {
            channel.checkCancelled();
            for (int column : inputColumns) row[column] = request.readValue();
            results.clear();
            evaluateRow(results, response);
        }
    }

    /** Writes false, or true with the index of the expression that does not compile and the message. */
    private void compileExpressions(Decoder request, Encoder response) {
        row = new Object[request.readInt()];
        inputColumns = new int[request.readInt()];
        for (int index = 0; index < inputColumns.length; index++) inputColumns[index] = request.readInt();
        for (int count = request.readInt(); count > 0; count--) {
            try {
                expressions.add(new Expression(request));
            } catch (CompileException error) {
                response.writeBoolean(true).writeInt(expressions.size()).writeString(error.getMessage());
                return;
            }
        }
        response.writeBoolean(false);
    }

    /** Writes false and the results, or true with the index of the expression that failed and the message. */
    private void evaluateRow(Encoder results, Encoder response) {
        for (Expression expression : expressions) {
            if (expression.addsColumn) row[expression.resultColumn] = null;
        }
        for (int index = 0; index < expressions.size(); index++) {
            Expression expression = expressions.get(index);
            String failure;
            try {
                failure = expression.evaluate(row);
            } catch (InvocationTargetException error) {
                failure = error.getCause().toString();
            }
            if (failure != null) {
                response.writeBoolean(true).writeInt(index).writeString(failure);
                return;
            }
            results.writeByte(expression.resultType.id).writeCell(expression.resultType, row[expression.resultColumn]);
        }
        response.writeBoolean(false).append(results);
    }

    @Override
    public void cancel() {
        channel.interrupt();
    }

    private static final class Expression {
        final int resultColumn;
        final ValueType resultType;
        final boolean addsColumn;
        private final int[] parameterColumns;
        private final ExpressionEvaluator evaluator = new ExpressionEvaluator();

        Expression(Decoder request) throws CompileException {
            String source = request.readString();
            resultColumn = request.readInt();
            resultType = ValueType.fromId(request.readByte());
            addsColumn = request.readBoolean();
            parameterColumns = new int[request.readInt()];
            String[] names = new String[parameterColumns.length];
            Class<?>[] classes = new Class<?>[ parameterColumns.length ];
            for (int index = 0; index < names.length; index++) {
                parameterColumns[index] = request.readInt();
                names[index] = request.readString();
                ValueType type = ValueType.fromId(request.readByte());
                boolean isText = type == ValueType.NONE || type == ValueType.INTERNET_ADDRESS;
                classes[index] = isText ? String.class : type.javaClass;
            }
            evaluator.setParentClassLoader(Expression.class.getClassLoader());
            evaluator.setParameters(names, classes);
            evaluator.setExpressionType(Object.class);
            evaluator.setThrownExceptions(new Class<?>[] {Exception.class});
            evaluator.cook(source);
        }

        /** Stores the result in {@code row} and returns null, or returns a message if it has the wrong class. */
        String evaluate(Object[] row) throws InvocationTargetException {
            Object[] arguments = new Object[parameterColumns.length];
            for (int index = 0; index < arguments.length; index++) arguments[index] = row[parameterColumns[index]];
            Object result = evaluator.evaluate(arguments);
            if (result instanceof Integer && resultType == ValueType.INTEGER) result = ((Integer) result).longValue();
            if (result != null && !resultType.javaClass.isInstance(result))
                return "the result is a " + result.getClass().getName() + ", but must be of type " + resultType.title;
            row[resultColumn] = result;
            return null;
        }
    }
}
