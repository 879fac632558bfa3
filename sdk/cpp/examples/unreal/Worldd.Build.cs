using System.IO;
using UnrealBuildTool;

// Goes in Source/ThirdParty/Worldd, where `cmake --install` has put include, lib and bin.
public class Worldd : ModuleRules
{
    public Worldd(ReadOnlyTargetRules Target) : base(Target)
    {
        Type = ModuleType.External;
        PublicSystemIncludePaths.Add(Path.Combine(ModuleDirectory, "include"));
        if (Target.Platform == UnrealTargetPlatform.Win64)
        {
            PublicAdditionalLibraries.Add(Path.Combine(ModuleDirectory, "lib", "worldd.lib"));
            RuntimeDependencies.Add("$(BinaryOutputDir)/worldd.dll", Path.Combine(ModuleDirectory, "bin", "worldd.dll"));
        }
        else
        {
            PublicAdditionalLibraries.Add(Path.Combine(ModuleDirectory, "lib", "libworldd.a"));
            PublicAdditionalLibraries.Add(Path.Combine(ModuleDirectory, "lib", "libsodium.a"));
        }
    }
}
