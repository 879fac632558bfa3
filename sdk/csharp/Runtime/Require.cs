using System.Text;

namespace Worldd
{
    /// <summary>Checks what callers pass.</summary>
    internal static class Require
    {
        private static readonly UTF8Encoding Strict = new UTF8Encoding(false, true);

        public static T NotNull<T>(T? argument, string name) where T : class =>
            argument ?? throw new WorlddException(ErrorCode.NullArgument, name + " is null");

        /// <summary>Refuses a lone surrogate, which encoders would silently replace, so that two names became one.</summary>
        public static string Unicode(string text)
        {
            try
            {
                Strict.GetByteCount(text);
                return text;
            }
            catch (EncoderFallbackException e)
            {
                throw new WorlddException(ErrorCode.BadText, "the text has half of a surrogate pair", e);
            }
        }
    }
}
